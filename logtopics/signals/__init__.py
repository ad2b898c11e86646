"""What is out of the ordinary: new, surging or stopped."""

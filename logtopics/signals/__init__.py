"""What is out of the ordinary, by the messages' own times: findings, gathered into incidents."""

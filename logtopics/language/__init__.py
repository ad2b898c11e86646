"""What logtopics knows about the wording of logs."""

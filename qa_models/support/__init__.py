"""What every part leans on: limits, files, devices and the way a command ends."""

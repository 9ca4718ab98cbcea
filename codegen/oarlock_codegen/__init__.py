"""The operator generator behind `oarlock-gen`. The command is its only stable interface."""

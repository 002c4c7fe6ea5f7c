"""Training the labeller, which reads rigs."""

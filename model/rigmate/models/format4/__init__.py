"""Runs the models and adapters that Rigmate 0.1 made: TADiT with a token for each joint, and no trunk."""

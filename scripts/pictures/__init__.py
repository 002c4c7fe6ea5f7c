"""Pictures of what a model makes: for the README, and for judging it by eye."""

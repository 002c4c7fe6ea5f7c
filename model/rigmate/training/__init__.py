"""The corpus, its augmentation and the trainer."""

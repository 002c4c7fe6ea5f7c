"""UniMate's released checkpoints: their files, features, labels and sampling."""

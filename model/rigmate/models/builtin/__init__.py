"""The built-in model, and others that `rigmate train` or `finetune` made."""

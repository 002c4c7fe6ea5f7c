"""From a folder of clips to a corpus."""

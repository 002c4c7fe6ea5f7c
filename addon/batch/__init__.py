"""Many clips in one run: a clip for each of many rigs, or several takes for one."""

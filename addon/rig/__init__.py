"""Reading armatures and writing actions. Main thread only."""

"""Contacts, foot locking and the floor."""

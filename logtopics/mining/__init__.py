"""Joins the stages from the scanner to the state. Every interface drives this."""

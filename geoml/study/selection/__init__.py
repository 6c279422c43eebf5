"""Ranking by FRM, blending, and calibrating what is delivered."""

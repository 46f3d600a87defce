"""Reaching, pushing and sliding with a Sawyer arm, after Valassakis, Ding and Johns (2020)."""

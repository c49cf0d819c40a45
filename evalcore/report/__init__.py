"""Results for people and for other programs. Every output keeps data as text."""

"""From labels to a finished study. All of it works from columns, and does better with a record."""

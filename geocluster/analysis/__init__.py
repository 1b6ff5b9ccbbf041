"""From labels to a finished study. Everything here works from columns alone."""

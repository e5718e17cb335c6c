"""Edge table in; scores, enrichment, figures and exports out."""

"""Files from loggers, phones and spreadsheets, as columns."""

"""The report: one offline HTML page about a fitted policy. It shows; it decides nothing."""

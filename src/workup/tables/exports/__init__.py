"""From a laboratory's export, with a row per result, to a table with a row per case."""

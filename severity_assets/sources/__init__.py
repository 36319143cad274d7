"""From bytes to tables: finding, downloading and reading the files of a source."""

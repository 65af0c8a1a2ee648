"""From a question to ranked passages, under the reader's rights. `search` has the pipeline."""

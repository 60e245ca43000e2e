"""One reader for each agent. Each turns that agent's own records into a `Trace`."""

"""Where the agent works: one protocol, and the back ends that implement it."""

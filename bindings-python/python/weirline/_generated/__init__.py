"""The typed surface, generated from the engine by `make generate`."""

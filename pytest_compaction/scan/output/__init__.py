"""A scan's results for people. Each form is a module, so that its libraries load only on demand."""

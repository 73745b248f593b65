"""Everything that people read. Reports are made from records, and from nothing else."""

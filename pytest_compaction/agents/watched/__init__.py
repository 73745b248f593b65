"""What agents share that own their history and tell us nothing: all is learnt from their traffic."""

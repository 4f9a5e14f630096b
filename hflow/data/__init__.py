"""From videos and teachers to the tensors that the network and the losses take."""

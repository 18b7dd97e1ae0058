"""Training from end to end: it joins features, network, trainers and the model's data."""

"""What is predicted, behind one protocol. The engine never asks which outcome it has."""

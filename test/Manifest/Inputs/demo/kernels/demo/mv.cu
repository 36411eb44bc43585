// Projection.

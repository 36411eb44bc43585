"""The cases of the GPU kit, and what runs and reports them."""

"""Tables of stations and plots, as people really keep them."""

"""Models behind one seam: an OpenAI-shaped request in, an OpenAI-shaped reply out."""

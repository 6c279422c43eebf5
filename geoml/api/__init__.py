"""What `import geoml` hands out."""

"""What lets a layer larger than memory be taken a few people at a time."""

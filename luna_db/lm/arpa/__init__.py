"""The ARPA format, in which toolkits exchange n-gram models."""

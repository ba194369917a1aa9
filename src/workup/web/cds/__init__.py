"""The CDS Hooks service. It works from what a call carries, and keeps none of it."""

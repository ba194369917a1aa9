"""The model file: its written schema, and the migrations from earlier versions."""

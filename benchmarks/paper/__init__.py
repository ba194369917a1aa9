"""The experiments of Shpakova and Sokolovska (2021), repeated. See docs/paper.md."""

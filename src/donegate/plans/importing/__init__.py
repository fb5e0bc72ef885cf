"""`tasks FILE --import`: the planner reads any document, and code holds it to what the document says."""

"""The file of labels that lies beside a map."""

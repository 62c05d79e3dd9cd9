"""R formulas: text to terms, terms and data to numbers. All contact with formulaic is here."""

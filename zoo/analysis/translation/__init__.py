"""Results about translators: decoding, encoder representations and recorded evaluations."""

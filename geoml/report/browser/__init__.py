"""calculator.html: the selected model in a browser, with the one second copy of prediction."""

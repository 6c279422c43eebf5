"""XGBoost, LightGBM and CatBoost: grown by their own libraries, and saved as geoml's plain trees."""

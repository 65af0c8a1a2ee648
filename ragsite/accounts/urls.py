from django.contrib.auth.views import LogoutView
from django.urls import path

from ragsite.accounts import views

urlpatterns = [
    path("sign-in", views.SignInView.as_view(), name="sign-in"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
    path("setup/<str:secret>", views.set_up, name="set-up"),
]

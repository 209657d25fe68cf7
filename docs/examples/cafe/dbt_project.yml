name: cafe
profile: cafe
